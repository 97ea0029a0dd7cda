/* A program that embeds a JVM: embedding LIBJVM < OPTIONS, one to a line, up to an empty line.
 * With BEFORE or AFTER defined, it sets a handler that exits on SIGQUIT, before or after the JVM starts. */
#include <dlfcn.h>
#include <jni.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

int main(int count, char **words) {
    JavaVMOption options[64] = {0};
    JavaVMInitArgs arguments = {JNI_VERSION_1_8, 0, options, JNI_FALSE};
    JavaVM *vm;
    void *env;
    char line[4096];
    while (fgets(line, sizeof line, stdin) && line[0] != '\n')
        options[arguments.nOptions++].optionString = strndup(line, strlen(line) - 1);
    jint (*create)(JavaVM **, void **, void *) = dlsym(dlopen(words[1], RTLD_NOW), "JNI_CreateJavaVM");
#ifdef BEFORE
    signal(SIGQUIT, _exit);
#endif
    if (create(&vm, &env, &arguments) != JNI_OK) return 1;
#ifdef AFTER
    signal(SIGQUIT, _exit);
#endif
    puts("ready");
    fflush(stdout);
    while (getchar() != EOF || !feof(stdin)) continue;
    return (*vm)->DestroyJavaVM(vm);
}
