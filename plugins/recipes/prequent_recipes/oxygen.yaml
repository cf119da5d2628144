# Dissolved oxygen in a river, four half-hours ahead.
# After Chen, Cao and Yao (2024), Frontiers in Computing and Intelligent Systems 9(1).
#
# Data: the study's canal record is not public. This uses the U.S. Geological Survey's site
# 01304562 on the Peconic River, 2019-2020: the readings on the hour and half hour, in a CSV file
# beside this one. Any half-hourly series will do.
#
# The study gives no window, network size or split. Cut for time: 10 epochs, with no early stop.
recipe: oxygen

data:
  path: peconic_river_2019_2020_30min.csv
  time: datetime_utc
  target: do_mgl

horizon: 4

backtest:
  test: 20%

forecasters:
  recursive-lstm: &lstm
    window: 48
    level: true
    transforms: [boxplot]   # the study fences raw levels: {name: boxplot, on: level}
    strategy: recursive
    model: {name: lstm, hidden: 64, epochs: 10, patience: null}
  direct-lstm: {<<: *lstm, strategy: direct}
  mimo-lstm: {<<: *lstm, strategy: mimo}
  stl-direct-lstm: &stl
    <<: *lstm
    decomposer: {name: stl, period: 48}
    strategy: direct
  stl-mimo-lstm: {<<: *stl, strategy: mimo}

  # The study appears to decompose the whole series once, so each component knows the future.
  stl-direct-lstm-lookahead: {<<: *stl, lookahead: [decomposition]}
  stl-mimo-lstm-lookahead: {<<: *stl, strategy: mimo, lookahead: [decomposition]}

  # A control. STL is linear, so all it can honestly add is a longer look back: its 336 steps.
  stl-ridge: {<<: *stl, strategy: mimo, model: ridge}
  long-ridge: {window: 336, level: true, transforms: [boxplot], model: ridge}

metrics: [mae, mse, rmse, decay]
seed: 0
