package main

import (
	"io"
	"os"
	"sync"

	"golang.org/x/term"
)

// console is stderr. On a terminal it keeps one status line below all else that is written.
type console struct {
	out io.Writer
	// width returns the terminal's columns, or 0 if this is not a terminal that can redraw a line.
	width func() int

	mu     sync.Mutex
	status string
}

const eraseLine = "\r\x1b[K"

func newConsole(file *os.File) *console {
	return &console{out: file, width: func() int {
		columns, _, err := term.GetSize(int(file.Fd()))
		if err != nil || os.Getenv("TERM") == "dumb" {
			return 0
		}
		return columns
	}}
}

func (c *console) Write(p []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.status == "" {
		return c.out.Write(p)
	}
	if _, err := io.WriteString(c.out, eraseLine+string(p)+c.status); err != nil {
		return 0, err
	}
	return len(p), nil
}

// setStatus replaces the status line. An empty one removes it.
func (c *console) setStatus(line string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if line != c.status {
		c.status = line
		_, _ = io.WriteString(c.out, eraseLine+line) // there is nowhere to report a broken stderr
	}
}
