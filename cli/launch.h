// Makes a crew of the processes that a launcher started for one command. See archive/crew.h.
#ifndef REEF_CLI_LAUNCH_H
#define REEF_CLI_LAUNCH_H

enum reef_sharing {
    REEF_EACH_ITS_OWN, // every process runs the command for itself
    REEF_FIRST_ALONE,
    REEF_AS_A_CREW,
};

// Returns the exit status.
int reef_launch_command(int (*run)(char **arguments), char **arguments, enum reef_sharing sharing);

// The cores that this process may use, if the members on its node take equal parts.
unsigned reef_own_cores(void);

#endif
