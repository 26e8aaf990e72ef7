store_sources = files('carrier.c', 'log.c', 'log_block.c', 'log_index.c', 'log_loans.c', 'mail.c', 'shared_sort.c', 'spill.c', 'tape.c')
