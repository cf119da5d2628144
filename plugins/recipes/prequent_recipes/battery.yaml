# A lithium cell's state of charge now, from its last few readings of current and voltage.
# After Li and Dumlao (2023), Frontiers in Computing and Intelligent Systems 4(3).
#
# Data: the CALCE Battery Group, University of Maryland. Take the INR 18650-20R cell's BJDST drive
# cycle at 25 °C, the runs from 80% and from 50% charge, and put both workbooks beside this file
# under the names below.
#
# Nothing was cut for time: the width, the depths, the heads and the 50 epochs are the study's.
# Nothing in the study points to look-ahead, so no forecaster has a twin that uses it.
recipe: battery

data:
  path: [11_12_2015_sp20-2_bjdst_80soc.xls, 11_13_2015_sp20-2_bjdst_50soc.xls]
  reader: arbin                 # adds `soc`, from 1 to 0, by coulomb counting
  time: Test_Time(s)
  frequency: rows               # about a second apart, with jitter
  where: {Step_Index: [7, 8]}   # the drive cycle
  target: soc
  # The study does not list its inputs. The capacity columns would give `soc` away.
  past: [Current(A), Voltage(V)]

horizon: 0

backtest:
  # The study does not give its split. Train on the run from 80%, and test on the other.
  test_series: [11_13_2015_sp20-2_bjdst_50soc]

forecasters:
  # The study trains with SGD. These use Adam, which did better when trained on the cell's FUDS
  # run and scored on the BJDST run from 80%.
  lstm:
    window: 3
    model: {name: lstm, hidden: 64, layers: 2, epochs: 50, patience: null}
  attention:
    window: 3
    model: {name: attention, hidden: 64, attention_layers: 2, heads: 2, epochs: 50, patience: null}
  lstm-attention-r:
    window: 3
    model: &network
      name: lstm_attention_r
      hidden: 64
      layers: 2
      attention_layers: 2
      heads: 2
      epochs: 50
      patience: null
  # With the study's optimiser.
  lstm-attention-r-sgd:
    window: 3
    model: {<<: *network, optimizer: sgd}

  # The study's sweep of windows. A window of 3 is `lstm-attention-r` above.
  window-1: {window: 1, model: *network}
  window-2: {window: 2, model: *network}
  window-4: {window: 4, model: *network}
  window-5: {window: 5, model: *network}

metrics: [mse, mae]
seed: 0
