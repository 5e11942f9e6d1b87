void name_this_thread(const char *name);
int start_c_thread(void);
void say_at_exit(void);
void nothing(void);
int call_library(const char *path, const char *function);
