// Each thread starts on its own share of a job's tasks, so that a repeated launch finds its data in
// the same core's cache, and then helps with the others' shares. A job never waits for a thread
// that has not joined it, so a worker that is asleep or descheduled costs only its help.
#include "backend/cpu/pool.h"

#include "base/integer.h"
#include "base/setting.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum {
    MAX_THREADS = 1024,
    MAX_SHARES = 64,
    STACK_BYTES = 8 << 20,
    // Amounts of work, in instructions.
    WORK_TO_SHARE = 20000,
    WORK_TO_WAKE = 300000,
    LEAST_CHUNK_WORK = 4000,
    MOST_CHUNK_WORK = 4000000,
    // Times, in nanoseconds.
    SPIN_TIME = 100000,
    POLL_TIME = 50000000,
    SECOND = 1000000000
};

typedef struct {
    _Alignas(64) _Atomic uint64_t next;
    uint64_t end;
} Share;

typedef struct Job {
    const Tasks *tasks;
    uint64_t chunk;
    uint32_t share_count;
    _Atomic bool cancelled;
    _Atomic uint32_t helpers; // raised under the crew's lock, and only while the job is listed
    struct Job *next;
    Share shares[MAX_SHARES];
} Job;

// The threads of one process.
typedef struct {
    pid_t process;
    pthread_mutex_t lock;
    pthread_cond_t posted, finished;
    Job *jobs;
    _Atomic uint64_t postings;
    _Atomic uint32_t numbered;
    uint32_t size, started;
    bool stopping;
    pthread_t threads[];
} Crew;

struct Pool {
    uint32_t size;
    Crew *_Atomic crew;
    _Atomic int64_t last_job; // when it ended
};

static int64_t now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (int64_t)time.tv_sec * SECOND + time.tv_nsec;
}

static bool reserve(Scratch *scratch, size_t size) {
    if (size <= scratch->size)
        return true;
    free(scratch->data);
    *scratch = (Scratch){0};
    if (posix_memalign(&scratch->data, 64, size) != 0)
        return false;
    scratch->size = size;
    return true;
}

bool pool_is_cancelled(void *worker) {
    Worker *self = worker;
    if (!self->interrupted || *self->cancelled)
        return *self->cancelled;
    if (self->asked && now() - self->asked < POLL_TIME)
        return false;
    if (self->asked)
        *self->cancelled = self->interrupted();
    self->asked = now();
    return *self->cancelled;
}

// Thread 0 is the one that launched the job.
static void work_on(Job *job, uint32_t thread, Worker *worker) {
    const Tasks *tasks = job->tasks;
    for (uint32_t i = 0; i < job->share_count; i++) {
        Share *share = &job->shares[(thread + i) % job->share_count];
        while (share->next < share->end && !pool_is_cancelled(worker)) {
            uint64_t first = atomic_fetch_add(&share->next, job->chunk), end = first + job->chunk;
            if (first < share->end)
                tasks->run(tasks->context, worker, first, end < share->end ? end : share->end);
        }
    }
}

static void unlist(Crew *crew, const Job *job) {
    for (Job **link = &crew->jobs; *link; link = &(*link)->next)
        if (*link == job) {
            *link = job->next;
            return;
        }
}

// Called with the lock, and returns with it. Launches come in bursts, and waking a thread takes as
// long as a small one, so it stays awake for a moment first.
static void await_posting(Crew *crew) {
    uint64_t seen = crew->postings;
    pthread_mutex_unlock(&crew->lock);
    for (int64_t start = now(); crew->postings == seen && now() - start < SPIN_TIME;)
        sched_yield();
    pthread_mutex_lock(&crew->lock);
    if (crew->postings == seen)
        pthread_cond_wait(&crew->posted, &crew->lock);
}

static void *serve(void *context) {
    Crew *crew = context;
    uint32_t thread = ++crew->numbered;
    Scratch scratch = {0};
    pthread_mutex_lock(&crew->lock);
    while (!crew->stopping) {
        Job *job = crew->jobs;
        if (!job) {
            await_posting(crew);
            continue;
        }
        job->helpers++;
        pthread_mutex_unlock(&crew->lock);
        if (reserve(&scratch, job->tasks->scratch_bytes))
            work_on(job, thread, &(Worker){scratch.data, &job->cancelled});
        pthread_mutex_lock(&crew->lock);
        unlist(crew, job);
        if (--job->helpers == 0)
            pthread_cond_broadcast(&crew->finished);
    }
    pthread_mutex_unlock(&crew->lock);
    free(scratch.data);
    return NULL;
}

// Signals are left to the program's own threads, but for a thread's own faults, which would skip
// the program's handlers if they were blocked. The crew does without a thread that cannot start.
static void start_threads(Crew *crew) {
    sigset_t all, before;
    sigfillset(&all);
    sigdelset(&all, SIGSEGV);
    sigdelset(&all, SIGBUS);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    while (crew->started < crew->size &&
           pthread_create(&crew->threads[crew->started], &attributes, serve, crew) == 0)
        crew->started++;
    crew->size = crew->started;
    pthread_attr_destroy(&attributes);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

// A forked child abandons its parent's crew, whose threads it lacks and whose lock may be held.
static Crew *crew_of(Pool *pool) {
    Crew *crew = pool->crew;
    if (crew && crew->process == getpid())
        return crew;
    Crew *fresh = malloc(sizeof *fresh + pool->size * sizeof(pthread_t));
    if (!fresh)
        return NULL;
    *fresh = (Crew){.process = getpid(),
                    .lock = PTHREAD_MUTEX_INITIALIZER,
                    .posted = PTHREAD_COND_INITIALIZER,
                    .finished = PTHREAD_COND_INITIALIZER,
                    .size = pool->size - 1};
    if (atomic_compare_exchange_strong(&pool->crew, &crew, fresh))
        return fresh;
    free(fresh);
    return crew;
}

static void post(Crew *crew, Job *job) {
    pthread_mutex_lock(&crew->lock);
    if (crew->started < crew->size)
        start_threads(crew);
    job->next = crew->jobs;
    crew->jobs = job;
    crew->postings++;
    if (job->share_count > crew->size)
        pthread_cond_broadcast(&crew->posted);
    else
        for (uint32_t i = 1; i < job->share_count; i++)
            pthread_cond_signal(&crew->posted);
    pthread_mutex_unlock(&crew->lock);
}

// Called with the lock, and returns with it. A helper's task may never end unless it is cancelled.
static void await_helpers(Crew *crew, Worker *worker) {
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    until.tv_sec += (until.tv_nsec + POLL_TIME) / SECOND;
    until.tv_nsec = (until.tv_nsec + POLL_TIME) % SECOND;
    pthread_cond_timedwait(&crew->finished, &crew->lock, &until);
    pthread_mutex_unlock(&crew->lock);
    pool_is_cancelled(worker);
    pthread_mutex_lock(&crew->lock);
}

static void withdraw(Crew *crew, Job *job, Worker *worker) {
    for (int64_t start = now(); job->helpers && now() - start < SPIN_TIME;)
        sched_yield();
    pthread_mutex_lock(&crew->lock);
    unlist(crew, job);
    while (job->helpers)
        await_helpers(crew, worker);
    pthread_mutex_unlock(&crew->lock);
}

static void plan(Job *job, const Tasks *tasks, uint32_t threads, double work) {
    double useful = work / WORK_TO_SHARE + 1;
    uint64_t shares = useful < threads ? (uint64_t)useful : threads;
    shares = shares < tasks->count ? shares : tasks->count;
    job->share_count = (uint32_t)min_of((int64_t)shares, MAX_SHARES);
    uint64_t each = tasks->count / job->share_count, extra = tasks->count % job->share_count;
    for (uint64_t i = 0, first = 0; i < job->share_count; first = job->shares[i++].end) {
        atomic_init(&job->shares[i].next, first);
        job->shares[i].end = first + each + (i < extra);
    }
    // Small enough to even out the end and to notice an interruption, but worth claiming.
    uint64_t task_work = tasks->work ? tasks->work : 1;
    int64_t chunk = min_of((int64_t)(each / 32), (int64_t)(MOST_CHUNK_WORK / task_work));
    job->chunk = (uint64_t)max_of(chunk, (int64_t)(LEAST_CHUNK_WORK / task_work) + 1);
    job->tasks = tasks;
    atomic_init(&job->helpers, 0);
}

static void share_out(Pool *pool, Job *job, const Tasks *tasks, Worker *worker, double work) {
    // Waking threads does not pay for one modest job, but does for a run of them.
    bool alone = work < WORK_TO_WAKE && now() - pool->last_job > SPIN_TIME;
    plan(job, tasks, alone ? 1 : pool->size, work);
    Crew *crew = job->share_count > 1 ? crew_of(pool) : NULL;
    if (crew)
        post(crew, job);
    work_on(job, 0, worker);
    if (crew)
        withdraw(crew, job, worker);
    pool->last_job = now();
}

motif_status pool_run(Pool *pool, const Tasks *tasks, Scratch *scratch) {
    if (!reserve(scratch, tasks->scratch_bytes))
        return error_out_of_memory();
    Job job; // too large to zero at each launch
    atomic_init(&job.cancelled, false);
    Worker worker = {scratch->data, &job.cancelled, tasks->interrupted};
    double work = (double)tasks->count * (double)tasks->work;
    if (work < WORK_TO_SHARE || tasks->count <= 1)
        tasks->run(tasks->context, &worker, 0, tasks->count);
    else
        share_out(pool, &job, tasks, &worker, work);
    return job.cancelled ? error_set(MOTIF_ERROR_INTERRUPTED, "the launch was interrupted")
                         : MOTIF_OK;
}

static long usable_processors(void) {
#ifdef __linux__
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        return CPU_COUNT(&allowed);
#endif
    return sysconf(_SC_NPROCESSORS_ONLN);
}

motif_status pool_choose_size(uint32_t *threads) {
    const char *wish = setting("MOTIF_THREADS");
    long count = (long)min_of(max_of(usable_processors(), 1), MAX_THREADS);
    if (wish) {
        char *end;
        count = strtol(wish, &end, 10);
        if (*end || count < 1 || count > MAX_THREADS)
            return error_set(MOTIF_ERROR_DEVICE,
                             "MOTIF_THREADS is '%s', but must be a number from 1 to %d", wish,
                             MAX_THREADS);
    }
    *threads = (uint32_t)count;
    return MOTIF_OK;
}

Pool *pool_create(uint32_t threads) {
    Pool *pool = calloc(1, sizeof *pool);
    if (pool)
        pool->size = threads;
    return pool;
}

void pool_destroy(Pool *pool) {
    Crew *crew = pool->crew;
    if (crew && crew->process == getpid()) {
        pthread_mutex_lock(&crew->lock);
        crew->stopping = true;
        crew->postings++;
        pthread_cond_broadcast(&crew->posted);
        pthread_mutex_unlock(&crew->lock);
        for (uint32_t i = 0; i < crew->started; i++)
            pthread_join(crew->threads[i], NULL);
    }
    free(crew);
    free(pool);
}
