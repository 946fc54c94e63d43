/* What a JVM's own threads are for, as far as scheduling cares. Their names are all we go by. */
#ifndef ENGINE_ROLES_H
#define ENGINE_ROLES_H

/* Every role but the first is the JVM's own: what such a thread does is never progress. */
typedef enum { ROLE_NONE, ROLE_SAMPLER, ROLE_COMPILER, ROLE_HOUSEKEEPER } Role;

Role role_of_thread(const char *name);

#endif
