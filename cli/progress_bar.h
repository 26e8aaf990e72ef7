#ifndef REEF_PROGRESS_BAR_H
#define REEF_PROGRESS_BAR_H

// From now on, a stage of work that takes a while shows a bar on standard error, if that is a terminal.
void reef_show_progress(void);

#endif
