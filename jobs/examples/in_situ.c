/* Analysis inside a simulation. The last rank is kept for other work, and the others move particles. */
#include <fanin/fanin.h>
#include <stdio.h>

enum { total = 1200, most_cells = 8 };

typedef struct {
  int32_t cell;
  float mass;
  double velocity[3];
} Particle;

typedef struct {
  int32_t cell;
  double mass, energy, centre[3];
} Cell;

static void check(const fanin_context* ctx, fanin_status status) {
  if (status != FANIN_OK) fanin_abort(ctx, fanin_last_error());
}

/* The table reads the arrays anew in each action, so it is made once. */
static fanin_table* plan(fanin_context* ctx, const Particle* particles, const double* position, int n) {
  const int64_t stride = sizeof(Particle);
  const fanin_array arrays[] = {
      {"cell", &particles->cell, n, FANIN_INT32, .row_stride = stride},
      {"m", &particles->mass, n, FANIN_FLOAT32, .row_stride = stride},
      {"v", particles->velocity, n, FANIN_FLOAT64, .row_stride = stride, .components = 3},
      {"x", position, n, FANIN_FLOAT64, .components = 3}};
  fanin_table *source, *with_energy, *cells;
  check(ctx, fanin_from_arrays(ctx, arrays, 4, &source));
  check(ctx, fanin_let(source, "e", "m*(v[0]*v[0]+v[1]*v[1]+v[2]*v[2])/2", &with_energy));
  check(ctx,
        fanin_group_by(with_energy, FANIN_LIST("cell"), FANIN_LIST("M=sum:m", "E=sum:e", "centre=mean:x@m"),
                       FANIN_LIST("sort=true"), &cells));
  fanin_table_free(source);
  fanin_table_free(with_energy);
  return cells;
}

static void analyse(const fanin_context* ctx, const fanin_table* table, int step) {
  Cell cells[most_cells];
  const int64_t stride = sizeof(Cell);
  const fanin_array into[] = {
      {"cell", &cells->cell, most_cells, FANIN_INT32, .row_stride = stride},
      {"M", &cells->mass, most_cells, FANIN_FLOAT64, .row_stride = stride},
      {"E", &cells->energy, most_cells, FANIN_FLOAT64, .row_stride = stride},
      {"centre", cells->centre, most_cells, FANIN_FLOAT64, .row_stride = stride, .components = 3}};
  fanin_rows* rows;
  check(ctx, fanin_collect(table, &rows));
  for (int i = 0; i < 4; ++i) check(ctx, fanin_rows_read(rows, &into[i]));
  const int64_t count = fanin_rows_size(rows);
  fanin_rows_free(rows);

  for (const Cell* c = cells; fanin_context_rank(ctx) == 0 && c < cells + count; ++c) {
    printf("%4d%4d%10.1f%10.1f%10.4f%10.4f%10.4f\n", step, c->cell, c->mass, c->energy, c->centre[0],
           c->centre[1], c->centre[2]);
  }
}

static void simulate(MPI_Comm solvers) {
  fanin_context* ctx;
  check(NULL, fanin_context_create(solvers, FANIN_LIST("memory=64M"), &ctx));

  static Particle particles[total];
  static double position[total][3];
  int n = 0;
  for (int id = fanin_context_rank(ctx); id < total; id += fanin_context_size(ctx), ++n) {
    particles[n] = (Particle){.mass = (float)(1 + id % 2), .velocity = {id % 3, 1, -1}};
    position[n][0] = id % 4;
    position[n][1] = id % 5;
    position[n][2] = id % 7;
  }

  fanin_table* table = plan(ctx, particles, position[0], n);
  for (int step = 1; step <= 3; ++step) {
    for (int i = 0; i < n; ++i) {
      for (int axis = 0; axis < 3; ++axis) position[i][axis] += 0.25 * particles[i].velocity[axis];
      particles[i].cell = (int32_t)(position[i][0] / 2);
    }
    analyse(ctx, table, step);
  }
  fanin_table_free(table);
  check(ctx, fanin_context_close(ctx));
  fanin_context_free(ctx);
}

int main(int argc, char** argv) {
  int rank, ranks;
  MPI_Comm solvers;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  MPI_Comm_split(MPI_COMM_WORLD, rank == 0 || rank < ranks - 1 ? 0 : MPI_UNDEFINED, rank, &solvers);
  if (solvers != MPI_COMM_NULL) simulate(solvers);
  MPI_Finalize();
  return 0;
}
