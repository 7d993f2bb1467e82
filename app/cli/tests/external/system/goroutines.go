// Goroutines, timers, the collector, a fault that is recovered from, and a line of input for each answer.
package main

import (
	"bufio"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

func fault() (message any) {
	defer func() { message = recover() }()
	var nothing *int
	return *nothing
}

func main() {
	sums := make([]int, 8)
	var group sync.WaitGroup
	for number := range sums {
		group.Add(1)
		go func(number int) {
			defer group.Done()
			squares := map[int]int{}
			for i := 0; i < 50*number; i++ {
				squares[i*i%101]++
			}
			sums[number] = len(squares) + squares[1]
		}(number)
	}
	group.Wait()
	fmt.Println(sums)

	// The collector can stop this loop only with a signal.
	var stop atomic.Bool
	go func() {
		for !stop.Load() {
		}
	}()
	time.Sleep(100 * time.Microsecond)
	runtime.GC()
	stop.Store(true)
	fmt.Println(fault())

	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGUSR1)
	time.AfterFunc(time.Millisecond, func() { _ = syscall.Kill(os.Getpid(), syscall.SIGUSR1) })
	fmt.Println(<-signals, os.Getenv("ROUNDS"))

	lines := make(chan string)
	go func() {
		for input := bufio.NewScanner(os.Stdin); input.Scan(); {
			lines <- input.Text()
		}
		close(lines)
	}()
	for line := range lines {
		fmt.Println(len(line))
	}
}
