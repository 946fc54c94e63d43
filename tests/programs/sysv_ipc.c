/* System V IPC between two processes: a semaphore announces a write to shared memory, and a message
 * acknowledges it. */
#include "check.h"

#include <sys/msg.h>
#include <sys/sem.h>
#include <sys/shm.h>

struct message {
    long type;
    int value;
};

static int *attach(int segment)
{
    int *memory = shmat(segment, NULL, 0);
    CHECK(memory != (int *)-1);
    return memory;
}

int main(void)
{
    struct sembuf down = {.sem_op = -1};
    struct message message = {.type = 2};
    struct shmid_ds status;
    int segment = shmget(IPC_PRIVATE, PAGE, 0600);
    int semaphore = semget(IPC_PRIVATE, 1, 0600);
    int queue = msgget(IPC_PRIVATE, 0600);
    CHECK(segment >= 0 && semaphore >= 0 && queue >= 0);
    CHECK_FAILS(semtimedop(semaphore, &down, 1, &(struct timespec){.tv_nsec = MILLISECOND}),
                EAGAIN);

    pid_t child = start_child();
    int *memory = attach(segment);
    if (child == 0) {
        CHECK_OK(semop(semaphore, &down, 1));
        message.value = ++*memory;
        return msgsnd(queue, &message, sizeof message.value, 0);
    }
    *memory = 41;
    CHECK_OK(semop(semaphore, &(struct sembuf){.sem_op = 1}, 1));
    CHECK_EQ(msgrcv(queue, &message, sizeof message.value, 2, 0), sizeof message.value);
    CHECK_EQ(message.value, 42);
    CHECK_EQ(*memory, 42);
    expect_exit(child, 0);

    CHECK_OK(shmdt(memory));
    CHECK_EQ(*attach(segment), 42);
    CHECK_OK(shmctl(segment, IPC_STAT, &status));
    CHECK_EQ(status.shm_segsz, PAGE);
    CHECK_EQ(semctl(semaphore, 0, GETVAL), 0);
    CHECK_OK(shmctl(segment, IPC_RMID, NULL));
    CHECK_OK(semctl(semaphore, 0, IPC_RMID));
    CHECK_OK(msgctl(queue, IPC_RMID, NULL));
    return passed("System V shared memory, semaphores and messages");
}
