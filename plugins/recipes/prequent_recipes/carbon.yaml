# The closing price of carbon allowances, from the market's other daily figures.
# After Zhu, Liu and Hu (2023), Frontiers in Business, Economics and Management 7(1).
#
# Data: the study's table of eight markets is not public. This uses the daily quotes that the
# Guangzhou emissions exchange publishes, in a workbook beside this file. For one model over several
# markets, give a long table and name its market column as `series`.
#
# Cut for time: at most 200 trials. The study stops only after 100 trials without a gain.
recipe: carbon

data:
  path: guangdong_ohlc_2013_2024.xls
  time: 日期                                         # date
  target: 收盘价                                     # close
  past: [开盘价, 最高价, 最低价, 成交数量, 成交金额]   # open, high, low, volume, turnover
  end: 2021-10-08

horizon: 1

backtest:
  test: 107

forecasters:
  # As in the study, one day's figures give the price itself.
  xgboost: &xgboost
    window: 1
    anchor: none
    transforms: [standard, {name: pca, correlated: 0.7}]
    model: xgboost
  bayes-xgboost: &bayes
    <<: *xgboost
    tune:
      name: tpe
      trials: 200
      patience: 100
      folds: 5
      space:
        model.learning_rate: {low: 0.01, high: 3, step: 0.01}
        model.max_depth: {low: 2, high: 30}
        model.min_child_weight: {low: 1, high: 10}
        model.n_estimators: {low: 20, high: 200}
        model.subsample: {low: 0.01, high: 0.8, step: 0.01}

  # The study appears to use the open, high and low of the day whose close it forecasts.
  xgboost-lookahead: {<<: *xgboost, lookahead: [inputs, transforms]}
  bayes-xgboost-lookahead: {<<: *bayes, lookahead: [inputs, transforms]}

  # A control. Trees cannot forecast a price beyond those they have seen, but they can a change.
  xgboost-on-changes: {<<: *xgboost, anchor: last, level: true}

metrics: [rmse, mae, mape]
seed: 0
