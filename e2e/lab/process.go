package lab

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"time"
)

// Process is a program that the lab started.
type Process struct {
	cmd     *exec.Cmd
	logPath string
	exited  chan struct{}
}

func (l *Lab) start(name string, cmd *exec.Cmd) (*Process, error) {
	log, err := os.CreateTemp(l.Dir, name+"-*.log")
	if err != nil {
		return nil, err
	}
	defer func() { _ = log.Close() }()
	// A separate process group keeps Ctrl-C from ending the process before Stop does.
	cmd.Stdout = log
	cmd.Stderr = log
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := cmd.Start(); err != nil {
		return nil, fmt.Errorf("starting %s: %w", name, err)
	}
	p := &Process{cmd: cmd, logPath: log.Name(), exited: make(chan struct{})}
	go func() {
		_ = cmd.Wait()
		close(p.exited)
	}()
	l.OnStop(p.Kill)
	return p, nil
}

// Kill ends the process as a crash would.
func (p *Process) Kill() error { return p.signal(syscall.SIGKILL) }

// Terminate asks the process to end, as a kubelet would, and waits until it has.
func (p *Process) Terminate() error { return p.signal(syscall.SIGTERM) }

func (p *Process) signal(signal os.Signal) error {
	if err := p.cmd.Process.Signal(signal); err != nil && !errors.Is(err, os.ErrProcessDone) {
		return err
	}
	select {
	case <-p.exited:
		return nil
	case <-time.After(time.Minute):
		return fmt.Errorf("%s is still running a minute after the signal %q", p.cmd.Path, signal)
	}
}

// Exited is closed once the process has ended.
func (p *Process) Exited() <-chan struct{} { return p.exited }

// ExitCode returns -1 while the process runs, and after a signal has ended it.
func (p *Process) ExitCode() int {
	select {
	case <-p.exited:
		return p.cmd.ProcessState.ExitCode()
	default:
		return -1
	}
}

// TerminateAndMeasure terminates the process, and returns its peak resident memory in bytes.
func (p *Process) TerminateAndMeasure() (int64, error) {
	// On Linux, a child's resource usage includes its parent's size at the fork, so read /proc instead.
	status, procErr := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.cmd.Process.Pid))
	if err := p.Terminate(); err != nil {
		return 0, err
	}
	if procErr == nil {
		var kibibytes int64
		_, peak, _ := strings.Cut(string(status), "VmHWM:")
		_, err := fmt.Sscan(peak, &kibibytes)
		return kibibytes << 10, err
	}
	if runtime.GOOS != "darwin" {
		return 0, procErr
	}
	return p.cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss, nil
}

// Log returns all that the process has printed.
func (p *Process) Log() string {
	content, err := os.ReadFile(p.logPath)
	if err != nil {
		return err.Error()
	}
	return string(content)
}

// LogTail returns the end of the log.
func (p *Process) LogTail() string {
	log := p.Log()
	return log[max(len(log)-6000, 0):]
}

// FreeAddress returns a loopback address that nothing listens on at present.
func FreeAddress() (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	return listener.Addr().String(), listener.Close()
}

// Crashes returns the log of each process of a program, past or present, that has panicked or met a data race.
func (l *Lab) Crashes(program string) (logs []string, err error) {
	paths, err := filepath.Glob(filepath.Join(l.Dir, "*-"+program+"-*.log"))
	for _, path := range paths {
		content, readErr := os.ReadFile(path)
		err = errors.Join(err, readErr)
		if bytes.Contains(content, []byte("DATA RACE")) || bytes.Contains(content, []byte("panic")) {
			logs = append(logs, string(content))
		}
	}
	return logs, err
}

// Scrape returns the metrics that an operator serves on an address.
func Scrape(ctx context.Context, address string) (string, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+address+"/metrics", nil)
	if err != nil {
		return "", err
	}
	reply, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", err
	}
	defer func() { _ = reply.Body.Close() }()
	body, err := io.ReadAll(reply.Body)
	return string(body), err
}
