rlda_module(recognizer USES trainer gallery)
