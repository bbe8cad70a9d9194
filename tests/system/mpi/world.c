// An MPI program. Each rank prints `RANK/SIZE NODE RANKS_ON_NODE APPNUM SUM`, the sum being that of rank + 1.
// An argument has rank 1 go wrong while the others wait for it, or has rank 0 ask for what is not supported.
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char* outcome(int code) { return code == MPI_SUCCESS ? "done" : "refused"; }

static void ask_for_more(void) {
  char port[MPI_MAX_PORT_NAME] = "port";
  MPI_Comm children;
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
  printf("publish %s\n", outcome(MPI_Publish_name("service", MPI_INFO_NULL, port)));
  printf("spawn %s\n", outcome(MPI_Comm_spawn("true", MPI_ARGV_NULL, 1, MPI_INFO_NULL, 0, MPI_COMM_SELF,
                                              &children, MPI_ERRCODES_IGNORE)));
}

int main(int argc, char** argv) {
  const char* mode = argc > 1 ? argv[1] : "";
  int rank, size, neighbours, sum, has_appnum, *appnum;
  MPI_Comm node;

  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_APPNUM, &appnum, &has_appnum);
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
  MPI_Comm_size(node, &neighbours);
  if (rank == 1 && strcmp(mode, "abort") == 0) MPI_Abort(MPI_COMM_WORLD, 7);
  if (rank == 1 && strcmp(mode, "die") == 0) raise(SIGTERM);
  if (rank == 0 && strcmp(mode, "more") == 0) ask_for_more();

  const int mine = rank + 1;
  MPI_Allreduce(&mine, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  if (rank == 1 && strcmp(mode, "leave") == 0) return 0;
  if (*mode == '\0') {
    printf("%d/%d %s %d %d %d\n", rank, size, getenv("SLURMD_NODENAME"), neighbours,
           has_appnum ? *appnum : -1, sum);
  }
  fflush(stdout);
  MPI_Finalize();
  return 0;
}
