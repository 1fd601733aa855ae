rlda_module(store USES base PACKAGES sqlite3 libpq>=14)
