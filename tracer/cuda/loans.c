#include "tracer/cuda/loans.h"

#include "tracer/cuda/devices.h"
#include "tracer/cuda/reserves.h"
#include "tracer/cuda/translate.h"

#include <errno.h>
#include <pthread.h>
#include <sys/mman.h>

enum { BUFFER_SIZE = 2 << 20, MOST_SPARES = 4, BATCH = 16384 };

struct loan {
    struct loan *_Atomic next;
    CUpti_Activity *last_read;
    _Alignas(64) uint8_t buffer[BUFFER_SIZE];
};

// The program's threads only ever push onto the list. All else happens under the mutex.
static struct loan *_Atomic lent;
static struct loan *_Atomic spares[MOST_SPARES];
static pthread_mutex_t reading = PTHREAD_MUTEX_INITIALIZER;
static struct reef_operation batch[BATCH];
static size_t batch_size;

// Runs on the program's thread, so buffers are zeroed when they come back instead.
void CUPTIAPI reef_loan_give(uint8_t **buffer, size_t *size, size_t *most_records)
{
    struct loan *loan = NULL;
    for (int i = 0; i < MOST_SPARES && !loan; i++)
        loan = atomic_exchange(&spares[i], NULL);
    if (!loan) {
        int saved_errno = errno;
        void *fresh = mmap(NULL, sizeof *loan, PROT_READ | PROT_WRITE,
                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
        loan = fresh == MAP_FAILED ? NULL : fresh;
        errno = saved_errno;
    }
    *buffer = loan ? loan->buffer : NULL;
    *size = loan ? BUFFER_SIZE : 0;
    *most_records = 0;
    if (!loan)
        return;
    struct loan *head = lent;
    do
        loan->next = head;
    while (!atomic_compare_exchange_weak(&lent, &head, loan));
}

static void unlink_loan(struct loan *loan)
{
    struct loan *before = loan;
    if (atomic_compare_exchange_strong(&lent, &before, loan->next))
        return;
    while (before->next != loan)
        before = before->next;
    before->next = loan->next;
}

static void translate_batch(void)
{
    reef_translate(batch, batch_size);
    batch_size = 0;
}

// CUPTI's iterator stops at the first record that is unfinished.
static void read_on(struct loan *loan, size_t size, bool is_returned)
{
    for (CUpti_Activity *record = loan->last_read;
         reef_cupti.ActivityGetNextRecord(loan->buffer, size, &record) == CUPTI_SUCCESS;
         loan->last_read = record) {
        if (!reef_operation_read(record, &batch[batch_size])) {
            if (!reef_device_or_context_seen(record))
                reef_reserves_see(record);
        } else if (!is_returned && (batch[batch_size].start == 0 || batch[batch_size].end == 0)) {
            break;
        } else if (++batch_size == BATCH) {
            translate_batch();
        }
    }
}

static void read_lent(void)
{
    for (struct loan *loan = lent; loan; loan = loan->next)
        read_on(loan, BUFFER_SIZE, false);
}

void reef_loans_glean(void)
{
    pthread_mutex_lock(&reading);
    read_lent();
    translate_batch();
    pthread_mutex_unlock(&reading);
}

void reef_loan_take_back(uint8_t *buffer, size_t used)
{
    struct loan *loan = (struct loan *)(buffer - offsetof(struct loan, buffer));
    pthread_mutex_lock(&reading);
    // Kernels need their device, whose record may be in an earlier buffer that is held up.
    if (!reef_any_device_is_known() && loan->next)
        read_lent();
    read_on(loan, used, true);
    translate_batch();
    unlink_loan(loan);
    pthread_mutex_unlock(&reading);
    loan->last_read = NULL;
    memset(buffer, 0, used);
    for (int i = 0; i < MOST_SPARES; i++)
        if (atomic_compare_exchange_strong(&spares[i], &(struct loan *){NULL}, loan))
            return;
    munmap(loan, sizeof *loan);
}
