#ifndef REEF_PROGRESS_BAR_H
#define REEF_PROGRESS_BAR_H

// From now on, a stage of work that takes a while shows a bar on standard error, if that is a terminal.
void reef_show_progress(void);

// Before the process ends in the middle of a stage. The bar is never drawn again.
void reef_wipe_progress(void);

#endif
