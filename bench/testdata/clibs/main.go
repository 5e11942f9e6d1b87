// Clibs spends its time in the system's zlib and SQLite, in one cgo call on each of
// as many goroutines as its argument says. It prints its seconds, its CPU seconds,
// and the CPU seconds that it measured in compress2, uncompress and sqlite3_exec.
package main

/*
#cgo LDFLAGS: -ldl
#include <dlfcn.h>
#include <stdlib.h>
#include <time.h>

static double cpu_seconds(void) {
	struct timespec t;
	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &t);
	return t.tv_sec + t.tv_nsec / 1e9;
}

static void *find(const char *library, const char *name) { return dlsym(dlopen(library, RTLD_NOW), name); }

static const char script[] =
	"CREATE TABLE t AS WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 10000)"
	"  SELECT i, printf('%x', i * 2654435761 % 1000003) AS name FROM n;"
	"CREATE INDEX by_name ON t(name); SELECT count(*) FROM t a JOIN t b USING (name); DROP TABLE t;";

// SQLite would count its memory under one lock, for which all threads would wait.
static void set_up(void) {
	enum { MEMORY_STATISTICS = 9 };
	((int (*)(int, ...))find("libsqlite3.so.0", "sqlite3_config"))(MEMORY_STATISTICS, 0);
}

static void work(double *spent) {
	int (*compress)(void *, long *, void *, long, int) = find("libz.so.1", "compress2");
	int (*uncompress)(void *, long *, void *, long) = find("libz.so.1", "uncompress");
	int (*open)(const char *, void **) = find("libsqlite3.so.0", "sqlite3_open");
	int (*exec)(void *, const char *, void *, void *, void *) = find("libsqlite3.so.0", "sqlite3_exec");
	enum { SIZE = 200000 };
	char *plain = malloc(SIZE), *packed = malloc(2 * SIZE);
	unsigned seed = 1;
	for (int i = 0; i < SIZE; i++)
		plain[i] = 'a' + rand_r(&seed) % 8;
	void *db;
	open(":memory:", &db);
	for (int round = 0; round < 50; round++) {
		long packed_size = 2 * SIZE, size = SIZE;
		double times[4] = {cpu_seconds()};
		compress(packed, &packed_size, plain, SIZE, 6);
		times[1] = cpu_seconds();
		for (int i = 0; i < 10; i++)
			uncompress(plain, &size, packed, packed_size);
		times[2] = cpu_seconds();
		if (exec(db, script, NULL, NULL, NULL) != 0)
			abort();
		times[3] = cpu_seconds();
		for (int i = 0; i < 3; i++)
			spent[i] += times[i + 1] - times[i];
	}
}
*/
import "C"

import (
	"fmt"
	"os"
	"strconv"
	"sync"
	"syscall"
	"time"

	"github.com/gonvtx/gonvtx"
)

func main() {
	count, _ := strconv.Atoi(os.Args[1])
	spent := make([][3]C.double, count)
	C.set_up()
	began := time.Now()
	var workers sync.WaitGroup
	for i := range spent {
		workers.Go(func() { C.work(&spent[i][0]) })
	}
	workers.Wait()
	gonvtx.Shutdown()
	seconds := time.Since(began).Seconds()

	var usage syscall.Rusage
	syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	var sum [3]C.double
	for _, one := range spent {
		for i := range sum {
			sum[i] += one[i]
		}
	}
	fmt.Println("RESULT", seconds, float64(usage.Utime.Nano()+usage.Stime.Nano())/1e9, sum[0], sum[1], sum[2])
}
