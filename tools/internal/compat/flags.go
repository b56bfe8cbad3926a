package compat

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/microoperators/microoperators/tools/internal/command"
)

var (
	flagLine     = regexp.MustCompile(`^ {2,6}(?:(-\w), )?(--?[\w-]+)(?: \S+)?(?:$|  )`)
	defaultValue = regexp.MustCompile(`\(default (.*)\)$`)
	// oneLetterFlag may be typed with one dash or two.
	oneLetterFlag = regexp.MustCompile(`^--(\w)$`)
	// cobraCommands is the list that cobra prints.
	cobraCommands = regexp.MustCompile(`Available Commands:\n((?:  .*\n)+)`)
)

func compareFlags(ctx context.Context, old, current tree) (breaks []string, err error) {
	before, after, err := readBoth(old, current, func(t tree) (map[string]string, error) { return t.flags(ctx) })
	for flag, was := range before {
		if is, kept := after[flag]; !kept {
			breaks = append(breaks, "command line: "+flag+" is gone")
		} else if is != was {
			breaks = append(breaks, fmt.Sprintf("command line: the default of %s was %q, and is %q", flag, was, is))
		}
	}
	return breaks, err
}

// flags returns each command, and each flag after its command, with its default.
// They are read from the binary's --help.
func (t tree) flags(ctx context.Context) (map[string]string, error) {
	source := filepath.Join(t.root, t.module, "cmd", t.name())
	if _, err := os.Stat(source); errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	scratch, err := os.MkdirTemp("", "compat-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	binary := filepath.Join(scratch, t.name())
	if err := t.runner().Run(ctx, "go", "build", "-ldflags=-w", "-o", binary, source); err != nil {
		return nil, err
	}
	flags := map[string]string{}
	for pending := [][]string{nil}; len(pending) > 0; pending = pending[1:] {
		subcommand := pending[0]
		help, err := command.Runner{}.Output(ctx, binary, append(subcommand, "--help")...)
		if err != nil {
			return nil, err
		}
		readFlags(help, strings.Join(append([]string{t.name()}, subcommand...), " "), flags)
		if subcommand == nil {
			pending = append(pending, subcommands(help, t.name())...)
		}
	}
	return flags, nil
}

func readFlags(help, invocation string, flags map[string]string) {
	flags[invocation] = ""
	last := invocation
	for line := range strings.SplitSeq(help, "\n") {
		if match := flagLine.FindStringSubmatch(line); match != nil {
			last = invocation + " " + oneLetterFlag.ReplaceAllString(match[2], "-$1")
			flags[last] = ""
			if match[1] != "" {
				flags[invocation+" "+match[1]] = ""
			}
		}
		if match := defaultValue.FindStringSubmatch(line); match != nil {
			flags[last] = match[1]
		}
	}
}

func subcommands(help, program string) (found [][]string) {
	mentioned := regexp.MustCompile(regexp.QuoteMeta(program) + ` ([a-z]+)(?: [A-Z_/-]+)* (?:\[flags\]|--help)`)
	for _, match := range mentioned.FindAllStringSubmatch(help, -1) {
		found = append(found, []string{match[1]})
	}
	if listed := cobraCommands.FindStringSubmatch(help); listed != nil {
		for line := range strings.Lines(listed[1]) {
			found = append(found, strings.Fields(line)[:1])
		}
	}
	return found
}
