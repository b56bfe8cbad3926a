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

// stateFile returns a path in the folder where make up keeps its kubeconfig, log and pid file.
func stateFile(name string) string { return lab.Path(".world", name) }

// servingPID returns the id of the process that serves the environment, or 0 if none is running.
// That process holds a lock on its pid file, so a stale file never names another process.
func servingPID() (int, error) {
	file, err := os.Open(stateFile("pid"))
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

// up starts the environment in a background process, and shows that process's output until it is ready.
func up(ctx context.Context, names []string) error {
	pid, err := servingPID()
	if err != nil {
		return err
	}
	if pid != 0 {
		return fmt.Errorf("an environment is already up, with the kubeconfig %s; make down stops it",
			stateFile("kubeconfig"))
	}
	paths, err := lab.Programs(ctx, append([]string{"kubectl"}, labPrograms...)...)
	if err != nil {
		return err
	}
	if err := os.RemoveAll(stateFile("")); err != nil {
		return err
	}
	if err := os.MkdirAll(stateFile("bin"), 0o700); err != nil {
		return err
	}
	if err := os.Symlink(paths[0], stateFile("bin/kubectl")); err != nil {
		return err
	}
	log, err := os.Create(stateFile("log"))
	if err != nil {
		return err
	}
	defer func() { _ = log.Close() }()
	self, err := os.Executable()
	if err != nil {
		return err
	}
	server := exec.Command(self, append([]string{"serve"}, names...)...)
	server.Stdout = log
	server.Stderr = log
	server.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := server.Start(); err != nil {
		return err
	}
	exited := make(chan error, 1)
	go func() { exited <- server.Wait() }()

	var shown int64
	for {
		_, readyErr := os.Stat(stateFile("ready"))
		failed := len(exited) > 0
		n, err := io.Copy(os.Stdout, io.NewSectionReader(log, shown, 1<<30))
		shown += n
		switch {
		case failed:
			return errors.New("the environment failed to start")
		case err != nil || ctx.Err() != nil:
			signalErr := server.Process.Signal(syscall.SIGTERM)
			exitErr := <-exited
			return errors.Join(err, ctx.Err(), signalErr, exitErr)
		case readyErr == nil:
			return nil
		}
		time.Sleep(100 * time.Millisecond)
	}
}

func serve(ctx context.Context, names []string) error {
	pid, err := os.Create(stateFile("pid"))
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
			if err := demos[name].Start(ctx, l); err != nil {
				return err
			}
			hints = append(hints, demos[name].Hints()...)
		}
		if err := l.WriteKubeconfig(stateFile("kubeconfig")); err != nil {
			return err
		}
		say("\n== The environment is up until make down. Its pods run nothing; the logs are in %s. Try:", l.Dir)
		say("export KUBECONFIG=%q PATH=%q:\"$PATH\"", stateFile("kubeconfig"), stateFile("bin"))
		for _, hint := range hints {
			say("%s", hint)
		}
		if err := os.WriteFile(stateFile("ready"), nil, 0o600); err != nil {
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
		say("No environment is up.")
		return os.RemoveAll(stateFile(""))
	}
	if err := syscall.Kill(pid, syscall.SIGTERM); err != nil {
		return err
	}
	err = lab.Await(ctx, 3*time.Minute, func() error {
		if pid, err := servingPID(); err != nil || pid == 0 {
			return err
		}
		return errors.New("the environment is still running")
	})
	if err != nil {
		return err
	}
	say("The environment is down.")
	return os.RemoveAll(stateFile(""))
}
