/* What became of a schedule's steps, in words. */
#ifndef CLI_STORY_H
#define CLI_STORY_H

#include "search/shrink.h"

#include <stdio.h>

/* On stderr: each step that never matched, or that ended before its condition was met. */
void report_missed_steps(const char *path, const Spots *spots, const Trial *trial);

/* Who was held where while who ran, in the order in which it happened. */
void print_story(FILE *out, const char *prefix, const Spots *spots, const Trial *trial);

/* As a schedule file, with the failure and the story in comments. */
void print_schedule_file(FILE *out, const Incident *incident, const Shrinking *shrinking);
void print_verdict_line(FILE *out, const Verdict *verdict);

/* On stderr: the recorded run's inputs that this setup would find missing or changed. */
void report_changed_inputs(const Setup *setup);

#endif
