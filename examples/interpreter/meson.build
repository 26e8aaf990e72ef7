executable('interpreter', 'interpreter.c')
