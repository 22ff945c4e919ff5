package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"time"
)

var soakApps = flag.Int64("soak", 0, "instead run this many applications to their end, -apps at a time and of -ask containers each")

// sample is the manager's size after some of the work.
type sample struct {
	Applications int64   `json:"applications"`
	Containers   int64   `json:"containers"`
	RssMB        float64 `json:"rss_mb"`
	Seconds      float64 `json:"seconds"`
}

// runToEnd is one whole application, of a user and on connections that never come back.
func runToEnd(number int64) {
	client := dial(at(clientPort), "api.ApplicationClientProtocolPB", fmt.Sprint("user", number), nil)
	defer client.close()
	master := startMaster(client, int(number), 2*time.Millisecond)
	defer master.close()
	told := newLedger(int(number))
	told.asked = *ask
	request := msg{}.sub(1, told.request())
	for told.ended < *ask {
		told.hear(master.call("allocate", request.num(4, told.responseID)))
		request = nil
		time.Sleep(*poll)
	}
	master.call("finishApplicationMaster", msg{}.num(3, 1))
	if number%100 == 0 { // so that the manager also keeps a snapshot
		client.call("getClusterMetrics", nil)
	}
}

// soak prints a sample after each tenth of the applications.
func soak() {
	var begun, ended atomic.Int64
	var runners sync.WaitGroup
	start := time.Now()
	for range *appCount {
		runners.Add(1)
		go func() {
			defer runners.Done()
			for number := begun.Add(1); number <= *soakApps; number = begun.Add(1) {
				runToEnd(number)
				watchdog.Reset(patience)
				if count := ended.Add(1); count%max(*soakApps/10, 1) == 0 {
					_, rss := usage()
					json.NewEncoder(os.Stdout).Encode(sample{count, finished.Load(), rss, time.Since(start).Seconds()})
				}
			}
		}()
	}
	runners.Wait()
}
