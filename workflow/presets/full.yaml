# Both papers' whole design under the strict protocol: 145 cells for each of four filters, and 9×9 ratios.
spans:
  protocols: [strict]
  filters: [R30, R60, H20, H40]
  tau_sus: [8, 16, 24, 48, 72, 96, 120, 144, 168, 336, 504, 720]
  tau_fos: [8, 16, 24, 48, 72, 96, 120, 144, 168, 336, 504, 720]
  classifiers: [rf, lr]
cascades:
  protocols: [strict]
  classifiers: [rf, lr, ab, nb]
  ratios: [1, 2, 3, 4, 5, 6, 7, 8, 9]
predictor:
  max_adoptions: 24000
  max_pairs: 20000
