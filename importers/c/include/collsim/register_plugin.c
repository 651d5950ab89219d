/* collsim-cc links this file last, so its constructor runs after those of COLLSIM_REGISTER. */
#include <collsim/register.h>

static const char anchor = 0;

__attribute__((constructor)) static void register_plugin(void) { collsim_register_plugin(&anchor); }
