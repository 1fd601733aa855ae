if(TARGET rlda_lda AND TARGET rlda_trainer)
  rlda_module(recognizer USES trainer gallery)
endif()
