#ifndef RECORDER_GUIDE_H
#define RECORDER_GUIDE_H
typedef struct Guide Guide;
#endif
