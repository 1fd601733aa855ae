rlda_module(lda USES base PACKAGES openblas lapacke)
