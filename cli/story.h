/* What became of a schedule's steps, in words. */
#ifndef CLI_STORY_H
#define CLI_STORY_H

#include "recorder/steering.h"

#include <stdio.h>

/* On stderr: each step that never matched, or that ended before its condition was met. */
void report_missed_steps(const char *path, const Spots *spots, const Trial *trial);

/* Who was held where while who ran, in the order in which it happened. */
void print_story(FILE *out, const char *prefix, const Spots *spots, const Trial *trial);

#endif
