// A whole solver for the problem that `wasm-ahd new` writes: most weight for each unit of time first.
#include <stdio.h>
#include <stdlib.h>

typedef struct {
    int number;
    double duration, due, weight;
} Job;

static int by_density(const void *left, const void *right) {
    const Job *a = left, *b = right;
    double difference = b->weight / b->duration - a->weight / a->duration;
    return difference != 0 ? (difference > 0) - (difference < 0) : a->number - b->number;
}

// Reads the next number, skipping the JSON around it. The sample files keep the fields of a job in one order.
static int next(double *value) {
    return scanf("%*[^-0-9]%lf", value) == 1;
}

int main(void) {
    Job *jobs = NULL, job = {0};
    for (; next(&job.duration) && next(&job.due) && next(&job.weight); job.number++) {
        jobs = realloc(jobs, (job.number + 1) * sizeof job);
        jobs[job.number] = job;
    }
    qsort(jobs, job.number, sizeof job, by_density);
    printf("[");
    for (int place = 0; place < job.number; place++) {
        printf("%s%d", place ? ", " : "", jobs[place].number);
    }
    printf("]\n");
}
