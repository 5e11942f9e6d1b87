package web_test

import (
	"log"
	"net/http"

	"github.com/gonvtx/gonvtx/hooks/web"
)

func ExampleHandler() {
	debug := http.NewServeMux()
	debug.Handle("/debug/gonvtx", web.Handler())
	log.Fatal(http.ListenAndServe("localhost:6060", debug))
}
