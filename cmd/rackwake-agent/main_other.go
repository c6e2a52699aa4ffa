//go:build !linux

package main

import "log"

func main() { log.Fatal("rackwake-agent runs only on Linux; build it with GOOS=linux") }
