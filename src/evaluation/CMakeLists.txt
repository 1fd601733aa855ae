if(TARGET rlda_recognizer)
  rlda_module(evaluation USES recognizer)
endif()
