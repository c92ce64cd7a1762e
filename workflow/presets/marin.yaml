# The setting of Marin, Guo and Shakarian. The report puts their figures beside yours.
# This protocol scores above chance where nobody influences anybody: use it to compare, not to conclude.
spans:
  protocols: [published]
  filters: [R60, R30, H20, H40]  # their Table 2 is R60 under the random forest
  tau_sus: [8, 16, 24, 48, 72, 96, 120, 144, 168, 336, 504, 720]
  tau_fos: [8, 16, 24, 48, 72, 96, 120, 144, 168, 336, 504, 720]
  classifiers: [rf, lr]
  max_pairs: null
  sigma: whole
  gamma: 104
  reference: [720, 720]
cascades: null
