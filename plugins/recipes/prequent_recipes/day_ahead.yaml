# Tomorrow's 24 hourly electricity prices, for any day-ahead market: change only `data` and `test`.
# The task is that of Lago, Marcjasz, De Schutter and Weron (2021), Applied Energy 293. Over its last
# 728 days, their LEAR ensemble has an MAE of 1.738 for Nord Pool, 3.609 for Germany and 6.140 for Belgium.
#
# Data: that study's six years of Nord Pool prices, from its epftoolbox, in a file beside this one.
recipe: day_ahead

data:
  path: epf_np.parquet
  time: time
  target: y
  known: [Grid load forecast, Wind power forecast]   # the grid operator's, published a day ahead
  missing: []           # a price at the market's cap or floor is no error code
  range: [null, null]   # a market that has had no negative price may yet have one

horizon: 24
issue: "23:00"          # all of today's prices were set at yesterday's auction

backtest:
  test: 17472           # 728 days
  refit: 1              # every day

forecasters:
  spans:
    # Short spans follow a market that changes, and long ones are steadier. Their mean beats each.
    model:
      name: ensemble
      members:
        - &ridge
          model: ridge
          train: 56d
          window: 24
          level: true
          transforms: [asinh]
          features: [calendar, {name: lags, steps: [48, 168]}]
        - {<<: *ridge, train: 182d}
        - {<<: *ridge, train: 364d}
        - {<<: *ridge, train: 1456d}
        - &kernel
          <<: *ridge
          model: {name: sklearn, estimator: KernelRidge, kernel: rbf, gamma: 0.001, alpha: 0.03}
          train: 728d
        - {<<: *kernel, train: 1456d}

metrics: [mae, rmse]
