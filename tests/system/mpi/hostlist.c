// Debian links MPICH's mpiexec against libslurm, only to expand the job's node list. Built under that
// library's name, this does so with our scontrol, and keeps Slurm's code out of the tests.
#include <stdio.h>
#include <stdlib.h>

void* slurm_hostlist_create(const char* list) {
  setenv("HOST_LIST", list, 1);
  return popen("scontrol show hostnames \"$HOST_LIST\"", "r");
}

char* slurm_hostlist_shift(void* names) {
  char* name = NULL;
  return fscanf(names, "%ms", &name) == 1 ? name : NULL;
}

void slurm_hostlist_destroy(void* names) { pclose(names); }
