/* Usage: server THREADS REQUESTS SCRIPT SETTINGS
 * A threaded server without a network. Each thread runs the script so many times, with a number in
 * $_SERVER['QUERY_STRING'], and a second set of threads follows the first. SETTINGS are lines of php.ini. */
#include <php.h>

#include <SAPI.h>
#include <php_main.h>
#include <php_variables.h>
#include <pthread.h>
#include <sapi/embed/php_embed.h>

#define MOST_THREADS 16
#define ROUNDS 2

static const char *script;
static long request_count;

static void add_variables(zval *variables)
{
    php_register_variable("QUERY_STRING", SG(request_info).query_string, variables);
}

static void serve(long number)
{
    char query[24];
    snprintf(query, sizeof query, "%ld", number);
    SG(request_info).query_string = query;
    if (php_request_startup() != SUCCESS)
        exit(1);
    zend_file_handle file;
    zend_stream_init_filename(&file, script);
    php_execute_script(&file);
    zend_destroy_file_handle(&file);
    php_request_shutdown(NULL);
}

static void *work(void *unused)
{
    ts_resource(0);
    for (long number = 0; number < request_count; number++)
        serve(number);
    ts_free_thread();
    return unused;
}

int main(int argc, char **argv)
{
    long thread_count = argc == 5 ? strtol(argv[1], NULL, 10) : 0;
    if (thread_count < 1 || thread_count > MOST_THREADS)
        return 2;
    request_count = strtol(argv[2], NULL, 10);
    script = argv[3];
    sapi_module_struct server = php_embed_module;
    server.name = "frankenphp"; /* opcache serves only the servers that it knows */
    server.php_ini_ignore = true;
    server.register_server_variables = add_variables;
    php_tsrm_startup();
    zend_signal_startup();
    sapi_startup(&server);
    server.ini_entries = argv[4];
    if (php_module_startup(&server, NULL) != SUCCESS)
        return 1;
    for (int round = 0; round < ROUNDS; round++) {
        pthread_t threads[MOST_THREADS];
        for (long i = 0; i < thread_count; i++)
            if (pthread_create(&threads[i], NULL, work, NULL) != 0)
                return 1;
        for (long i = 0; i < thread_count; i++)
            pthread_join(threads[i], NULL);
    }
    php_module_shutdown();
    sapi_shutdown();
    tsrm_shutdown();
    return 0;
}
