// The parts of the benchmark that run on the load core, where Python would be the bottleneck.
package main

import (
	"log"
	"os"
)

func main() {
	log.SetFlags(0)
	switch {
	case len(os.Args) == 2 && os.Args[1] == "load":
		load()
	case len(os.Args) == 3 && os.Args[1] == "stand-ins":
		serveStandIns(os.Args[2])
	default:
		log.Fatal("usage: driver load < JOB.json | driver stand-ins PORT")
	}
}
