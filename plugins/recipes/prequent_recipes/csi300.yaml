# The next close of the CSI 300 index, from 25 days of prices and volumes.
# After Wang, Guo, Zhang and Ma (2023), Frontiers in Computing and Intelligent Systems 3(1).
#
# Data: the index's 5,073 trading days from January 2002 to November 2022, by China Securities
# Index Co., in a CSV file beside this one with the columns named below.
#
# Cut for time: the networks are 32 wide. The study does not give their width.
recipe: csi300

data:
  path: csi300_2002_2022.csv
  time: date
  target: close
  past: [open, high, low, volume, amount]

horizon: 1

backtest:
  test: 5%

forecasters:
  # The study gives p=3, d=2, q=1, though it also calls q the order of integration.
  arima:
    model: {name: arima, order: [3, 2, 1]}
  # The study takes its 25 days from the lags that the ADF test picks by AIC.
  lstm: &lstm
    window: 25
    level: true
    transforms: [minmax]
    model: {name: lstm, hidden: 32, epochs: 50, batch: 100, patience: null}
  # A gamma of 200 is in index points squared. On a scaled target it would allow no split.
  xgboost: &xgboost
    window: 25
    level: true
    transforms: [{name: minmax, columns: [open, high, low, volume, amount]}]
    scale: false
    model: {name: xgboost, gamma: 200, max_depth: 7, n_estimators: 90, subsample: 0.3}

  # The study does not say whether the modes are inputs, or are forecast one by one and summed.
  # These do the latter; for the former, set `components: inputs`.
  emd-lstm: &emd-lstm {<<: *lstm, decomposer: emd, components: separate}
  emd-xgboost: &emd-xgboost {<<: *xgboost, decomposer: emd, components: separate}

  # The study appears to scale and decompose the whole series once, so each mode knows the future.
  emd-lstm-lookahead: {<<: *emd-lstm, lookahead: [decomposition, transforms]}
  emd-xgboost-lookahead: {<<: *emd-xgboost, lookahead: [decomposition, transforms]}

metrics: [rmse, mae, r2, mape, me]
seed: 0
