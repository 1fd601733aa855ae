rlda_module(trainer USES lda image)
