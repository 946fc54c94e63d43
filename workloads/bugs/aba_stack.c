/* ABA in a lock-free pool of buffers: a pop swaps in the successor that it read earlier, as long as
 * the top is the same buffer.
 *
 * Depth 3: one thread reads A and its successor B before the other pops both; that one returns A
 * before the swap; and the swap comes before it returns B. B ends up in the pool twice, and the
 * program exits with status 1. */
#include "race.h"

#include <stdatomic.h>
#include <stdio.h>

enum { BUFFERS = 4 };

struct buffer {
    struct buffer *_Atomic next;
};

static struct buffer buffers[BUFFERS];
static struct buffer *_Atomic top;

static void push(struct buffer *buffer)
{
    struct buffer *old = top;
    do
        buffer->next = old;
    while (!atomic_compare_exchange_weak(&top, &old, buffer));
}

static struct buffer *pop(long window)
{
    struct buffer *old = top;
    struct buffer *next;
    do {
        next = old->next;
        race_window(window);
    } while (!atomic_compare_exchange_weak(&top, &old, next));
    return old;
}

static void *receive(void *unused)
{
    struct buffer *message = pop(150);
    race_work(2000);
    push(message);
    return unused;
}

static void *transcode(void *unused)
{
    race_work(200000);
    race_window(50);
    struct buffer *input = pop(0);
    struct buffer *output = pop(0);
    race_work(2000);
    push(input);
    race_work(2000);
    race_window(200);
    push(output);
    return unused;
}

int main(void)
{
    for (int i = 0; i < BUFFERS; i++)
        push(&buffers[i]);
    pthread_t receiver = race_start(receive, NULL);
    pthread_t transcoder = race_start(transcode, NULL);
    pthread_join(receiver, NULL);
    pthread_join(transcoder, NULL);

    int count = 0;
    for (struct buffer *buffer = top; buffer && count <= BUFFERS; buffer = buffer->next)
        count++;
    if (count == BUFFERS)
        return 0;
    fputs("the pool is corrupt\n", stderr);
    return 1;
}
