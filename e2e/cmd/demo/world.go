package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"syscall"
	"time"

	"github.com/microoperators/microoperators/e2e/lab"
)

// The process that serves the world holds a lock on its pid file, so a stale file never names another process.
func worldFile(name string) string { return lab.Path(".world", name) }

// servingPID returns 0 if no world is running.
func servingPID() (int, error) {
	file, err := os.Open(worldFile("pid"))
	if errors.Is(err, os.ErrNotExist) {
		return 0, nil
	} else if err != nil {
		return 0, err
	}
	defer func() { _ = file.Close() }()
	if syscall.Flock(int(file.Fd()), syscall.LOCK_SH|syscall.LOCK_NB) == nil {
		return 0, nil
	}
	content, err := io.ReadAll(file)
	if err != nil {
		return 0, err
	}
	return strconv.Atoi(string(content))
}

// up starts a process that outlives it, and shows that one's output until the world is ready.
func up(ctx context.Context, names []string) error {
	if pid, err := servingPID(); err != nil {
		return err
	} else if pid != 0 {
		return fmt.Errorf("a world is already up, with the kubeconfig %s; make down stops it", worldFile("kubeconfig"))
	}
	paths, err := lab.Programs(ctx, append([]string{"kubectl"}, labPrograms...)...)
	if err != nil {
		return err
	}
	if err := errors.Join(os.RemoveAll(worldFile("")), os.MkdirAll(worldFile("bin"), 0o700), os.Symlink(paths[0], worldFile("bin/kubectl"))); err != nil {
		return err
	}
	log, err := os.Create(worldFile("log"))
	if err != nil {
		return err
	}
	defer func() { _ = log.Close() }()
	self, err := os.Executable()
	if err != nil {
		return err
	}
	server := exec.Command(self, append([]string{"serve"}, names...)...)
	server.Stdout, server.Stderr, server.SysProcAttr = log, log, &syscall.SysProcAttr{Setsid: true}
	if err := server.Start(); err != nil {
		return err
	}
	exited := make(chan error, 1)
	go func() { exited <- server.Wait() }()

	var shown int64
	for {
		_, notReady := os.Stat(worldFile("ready"))
		failed := len(exited) > 0
		n, err := io.Copy(os.Stdout, io.NewSectionReader(log, shown, 1<<30))
		switch shown += n; {
		case failed:
			return errors.New("the world did not come up")
		case err != nil || ctx.Err() != nil:
			return errors.Join(err, ctx.Err(), server.Process.Signal(syscall.SIGTERM), <-exited)
		case notReady == nil:
			return nil
		}
		time.Sleep(100 * time.Millisecond)
	}
}

func serve(ctx context.Context, names []string) error {
	pid, err := os.Create(worldFile("pid"))
	if err != nil {
		return err
	}
	defer func() { _ = pid.Close() }()
	if _, err := fmt.Fprint(pid, os.Getpid()); err != nil {
		return err
	}
	if err := syscall.Flock(int(pid.Fd()), syscall.LOCK_EX); err != nil {
		return err
	}
	return inLab(func(l *lab.Lab) error {
		var hints []string
		for _, name := range names {
			if err := stories[name].Start(ctx, l); err != nil {
				return err
			}
			hints = append(hints, stories[name].Hints()...)
		}
		if err := l.WriteKubeconfig(worldFile("kubeconfig")); err != nil {
			return err
		}
		say("\n== The world is up until make down. Its pods run nothing; the logs are in %s. Try:", l.Dir)
		say("export KUBECONFIG=%q PATH=%q:\"$PATH\"", worldFile("kubeconfig"), worldFile("bin"))
		for _, hint := range hints {
			say("%s", hint)
		}
		if err := os.WriteFile(worldFile("ready"), nil, 0o600); err != nil {
			return err
		}
		<-ctx.Done()
		return nil
	})
}

func down(ctx context.Context) error {
	pid, err := servingPID()
	if err != nil {
		return err
	}
	if pid == 0 {
		say("No world is up.")
		return os.RemoveAll(worldFile(""))
	}
	if err := syscall.Kill(pid, syscall.SIGTERM); err != nil {
		return err
	}
	if err := lab.Await(ctx, 3*time.Minute, func() error {
		if pid, err := servingPID(); err != nil || pid == 0 {
			return err
		}
		return errors.New("the world is still running")
	}); err != nil {
		return err
	}
	say("The world is down.")
	return os.RemoveAll(worldFile(""))
}
