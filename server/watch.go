package server

import "time"

// watchDelay is how long a request runs before the socket is watched. Shorter ones pay only for a timer.
const watchDelay = 100 * time.Millisecond

// watch ends a connection whose client leaves while a request runs. It owns the input between start and stop.
type watch struct {
	conn    *conn
	timer   *time.Timer
	started bool
	done    chan struct{}
}

func (w *watch) start() {
	w.started = true
	if w.timer != nil {
		w.timer.Reset(watchDelay)
		return
	}
	w.done = make(chan struct{}, 1)
	w.timer = time.AfterFunc(watchDelay, func() {
		if w.conn.in.awaitClose() {
			w.conn.terminate(errClientGone)
		}
		w.done <- struct{}{}
	})
}

func (w *watch) stop() {
	if w.started && !w.timer.Stop() {
		w.conn.interruptRead()
		<-w.done
		w.conn.resumeReads()
	}
	w.started = false
}
