package operator

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"io"
	"slices"
	"strings"

	"go.uber.org/zap/zapcore"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/log/zap"
)

type commandLine struct {
	flags     *flag.FlagSet
	command   *Command
	arguments []string

	version        bool
	connection     Connection
	namespace      string
	watchFilter    string
	leaderElect    bool
	leaseNamespace string
	probeAddress   string
	metricsAddress string
	metricsSecure  bool
	metricsCertDir string
	logs           zap.Options
}

// inspects reports whether the line names a command that has Inspect.
func (line *commandLine) inspects() bool { return line.command != nil && line.command.Inspect != nil }

func newFlagSet(name string) *flag.FlagSet {
	flags := flag.NewFlagSet(name, flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	return flags
}

func (o Operator) parse(args []string) (*commandLine, error) {
	flags := newFlagSet(o.Name)
	// A stack trace says nothing about a cloud's error, and buries its message.
	line := &commandLine{flags: flags, logs: zap.Options{StacktraceLevel: zapcore.PanicLevel}}
	flags.BoolVar(&line.version, "version", false, "Print the version and exit.")
	line.connection.BindFlags(flags)
	flags.StringVar(&line.namespace, "namespace", "", "Work in this namespace only. By default in all.")
	flags.BoolVar(
		&line.leaderElect,
		"leader-elect",
		false,
		"Work only while holding a lease, so that several replicas can run.",
	)
	flags.StringVar(
		&line.leaseNamespace,
		"leader-election-namespace",
		"",
		"Namespace of the lease. By default the pod's or the context's.",
	)
	flags.StringVar(
		&line.probeAddress,
		"health-probe-bind-address",
		":8081",
		"Address of /healthz and /readyz; 0 turns them off.",
	)
	flags.StringVar(&line.metricsAddress, "metrics-bind-address", ":8080", "Address of /metrics; 0 turns it off.")
	flags.BoolVar(
		&line.metricsSecure,
		"metrics-secure",
		false,
		"Serve /metrics over HTTPS, and only to users whom RBAC allows to get that path.",
	)
	flags.StringVar(
		&line.metricsCertDir,
		"metrics-cert-dir",
		"",
		"The folder of tls.crt and tls.key for --metrics-secure. By default a self-signed certificate is generated.",
	)
	line.logs.BindFlags(flags)
	o.Shards.bind(flags, &line.watchFilter)
	if o.Flags != nil {
		o.Flags(flags)
	}

	// This stops at the first argument, after which a command's own flags may come.
	if err := flags.Parse(args); err != nil {
		return line, err
	}
	if command := o.findCommand(flags.Arg(0)); command != nil && command.Inspect != nil {
		at := len(args) - flags.NArg()
		return o.parseInspect(command, slices.Concat(args[:at], args[at+1:]))
	}
	if err := line.parseFlags(flags.Args()); err != nil {
		return line, err
	}
	if line.namespace != "" && len(validation.IsDNS1123Label(line.namespace)) > 0 {
		return line, fmt.Errorf("--namespace takes the name of one namespace, not %q", line.namespace)
	}
	if line.metricsCertDir != "" && !line.metricsSecure {
		return line, errors.New("--metrics-cert-dir needs --metrics-secure")
	}
	if err := o.selectCommand(line); err != nil {
		return line, err
	}
	if o.Validate == nil || line.version {
		return line, nil
	}
	return line, o.Validate(line.namespace)
}

// parseFlags collects the arguments. As with kubectl, flags may follow them.
func (line *commandLine) parseFlags(args []string) error {
	for {
		if err := line.flags.Parse(args); err != nil || line.flags.NArg() == 0 {
			return err
		}
		line.arguments, args = append(line.arguments, line.flags.Arg(0)), line.flags.Args()[1:]
	}
}

// selectCommand takes the command's name, if there is one, off the front of the arguments.
func (o Operator) selectCommand(line *commandLine) error {
	if len(line.arguments) == 0 {
		return nil
	}
	line.command = o.findCommand(line.arguments[0])
	if line.command == nil {
		return fmt.Errorf("unknown command %q", line.arguments[0])
	}
	line.arguments = line.arguments[1:]
	return o.checkArguments(line)
}

func (o Operator) findCommand(name string) *Command {
	i := slices.IndexFunc(o.Commands, func(c Command) bool { return c.Name == name })
	if i < 0 {
		return nil
	}
	return &o.Commands[i]
}

func (o Operator) checkArguments(line *commandLine) error {
	if len(line.command.Arguments) == 0 && len(line.arguments) > 0 {
		return fmt.Errorf("%s takes only flags, and %q is not one", line.command.Name, line.arguments[0])
	}
	if len(line.arguments) != len(line.command.Arguments) {
		return fmt.Errorf("usage: %s %s", o.Name, line.command.synopsis())
	}
	return nil
}

// invocation returns what to type before --help.
func (o Operator) invocation(line *commandLine) string {
	if line.inspects() {
		return o.Name + " " + line.command.Name
	}
	return cmp.Or(o.Invocation, o.Name)
}

func (o Operator) usage(line *commandLine) string {
	var text strings.Builder
	if command := line.command; line.inspects() {
		about := strings.TrimSpace(command.Summary + "\n\n" + command.Help)
		fmt.Fprintf(&text, "%s\n\nUsage:\n  %s %s [flags]\n", about, o.Name, command.synopsis())
	} else {
		fmt.Fprintf(&text, "%s\n\nUsage:\n  %s [flags]\n      Run the operator.\n", o.Summary, o.invocation(line))
		for _, command := range o.Commands {
			fmt.Fprintf(&text, "  %s %s [flags]\n      %s\n", o.Name, command.synopsis(), command.Summary)
		}
	}
	text.WriteString("\nFlags:\n")
	line.flags.VisitAll(func(f *flag.Flag) {
		kind, help := flag.UnquoteUsage(f)
		if f.DefValue != "" && f.DefValue != "false" {
			help += " (default " + f.DefValue + ")"
		}
		dashes := "--"[:min(len(f.Name), 2)]
		fmt.Fprintf(&text, "  %s%s\n      %s\n", dashes, strings.TrimSpace(f.Name+" "+kind), help)
	})
	return text.String()
}
