// Command demo runs operators on their examples in the lab. It is what make demo, make up and make down call.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/microoperators/microoperators/e2e/antreainstall"
	"github.com/microoperators/microoperators/e2e/capzmachinepool"
	"github.com/microoperators/microoperators/e2e/lab"
	"github.com/microoperators/microoperators/e2e/mcscloudmap"
	"github.com/microoperators/microoperators/e2e/psc"
	"github.com/microoperators/microoperators/e2e/solokubeclients"
)

// operatorDemo is one operator's part of the demo.
type operatorDemo interface {
	// Start installs the operator, applies its examples and waits for their results.
	Start(context.Context, *lab.Lab) error
	// Hints returns commands to try after Start.
	Hints() []string
	// Finish changes the examples, and removes them.
	Finish(context.Context) error
}

var demos = map[string]operatorDemo{
	antreainstall.Name:   &antreainstall.Demo{Say: say},
	capzmachinepool.Name: &capzmachinepool.Demo{Say: say},
	mcscloudmap.Name:     &mcscloudmap.Demo{Say: say},
	psc.Name:             &psc.Demo{Say: say},
	solokubeclients.Name: &solokubeclients.Demo{Say: say},
}

func say(format string, args ...any) { fmt.Printf(format+"\n", args...) }

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	// A closed pipe, as after "| head", must not skip the clean-up.
	signal.Ignore(syscall.SIGPIPE)
	err := run(ctx, os.Args[1:])
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, args []string) error {
	if len(args) > 0 {
		for _, name := range args[1:] {
			if demos[name] == nil {
				return fmt.Errorf("%s has no demo", name)
			}
		}
		switch args[0] {
		case "demo":
			return demo(ctx, args[1:])
		case "up":
			return up(ctx, args[1:])
		case "serve":
			return serve(ctx, args[1:])
		case "down":
			return down(ctx)
		}
	}
	return errors.New("usage: demo demo|up OPERATOR..., or demo down")
}

// labPrograms are asked for together, because those that must be built share most of their code.
var labPrograms = []string{"etcd", "kube-apiserver", "kube-controller-manager", "helm"}

func demo(ctx context.Context, names []string) error {
	if _, err := lab.Programs(ctx, labPrograms...); err != nil {
		return err
	}
	for _, name := range names {
		err := inLab(func(l *lab.Lab) error {
			if err := demos[name].Start(ctx, l); err != nil {
				return err
			}
			return demos[name].Finish(ctx)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func inLab(use func(*lab.Lab) error) error {
	l, err := lab.New()
	if err != nil {
		return err
	}
	err = use(l)
	say("\n== Stopping everything")
	stopErr := l.Stop()
	return errors.Join(err, stopErr)
}
