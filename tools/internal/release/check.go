package release

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"
	"golang.org/x/mod/semver"

	"github.com/microoperators/microoperators/tools/internal/artifact"
	"github.com/microoperators/microoperators/tools/internal/clusterctl"
	"github.com/microoperators/microoperators/tools/internal/command"
	"github.com/microoperators/microoperators/tools/internal/compat"
)

// cloudSDKs maps a prefix of module paths to the one operator that may require such modules.
var cloudSDKs = map[string]string{
	"github.com/aws/":       "mcs-cloudmap",
	"google.golang.org/api": "psc",
	"cloud.google.com/":     "psc",
	"github.com/Azure/":     "capz-machinepool",
	"github.com/AzureAD/":   "capz-machinepool",
}

// check looks for mistakes that could not be undone once the tag is pushed.
// It reports whether HEAD has the tag already.
func (r Release) check(ctx context.Context) (tagged bool, err error) {
	if major := semver.Major("v" + r.Version); major != "v0" && major != "v1" {
		return false, fmt.Errorf("go install would refuse %s, because the module's path does not end in /%[1]s", major)
	}
	if changes, err := command.Git(ctx, r.Root, "status", "--porcelain"); err != nil || changes != "" {
		return false, errors.Join(err,
			fmt.Errorf("a release is made from a commit, and the checkout has changes:\n%s", changes))
	}
	existingTag, err := command.Git(ctx, r.Root, "tag", "--list", r.tag())
	atHead, headErr := command.Git(ctx, r.Root, "tag", "--list", r.tag(), "--points-at", "HEAD")
	earlier, earlierErr := compat.Releases(ctx, r.Root, r.module(), "--no-contains", "HEAD")
	switch err := errors.Join(err, headErr, earlierErr); {
	case err != nil:
		return false, err
	case existingTag != atHead:
		return false, fmt.Errorf("%s is on another commit, and a tag never moves: choose a newer version, or check that "+
			"commit out to build it again", r.tag())
	case len(earlier) > 0 && semver.Compare(path.Base(earlier[0]), "v"+r.Version) > 0:
		return false, fmt.Errorf("this history has %s already: choose a newer version", earlier[0])
	}
	if clusterctl.IsProvider(r.Spec) {
		err = clusterctl.CheckSeries(r.Spec)
	}
	base, baseErr := compat.Baseline(r.Root, earlier)
	err = errors.Join(err, baseErr, r.checkModule(ctx))
	if err == nil && base != "" {
		_, err = compat.Check(ctx, r.Root, r.module(), base)
	}
	return atHead != "", err
}

func (r Release) checkModule(ctx context.Context) error {
	pin, err := CheckGoMod(filepath.Join(r.Root, r.module()))
	if err != nil || r.Name == Common {
		return err
	}
	revision, err := module.PseudoVersionRev(pin)
	if err != nil {
		revision = Common + "/" + pin
	}
	changed, err := command.Git(ctx, r.Root, "diff", "--name-only", revision, "HEAD", "--", Common)
	if err != nil || changed != "" {
		return errors.Join(err, fmt.Errorf(
			"%s requires common at %s, which is not what it has been tested with: run make tidy, and commit", r.Name, pin))
	}
	return nil
}

// CheckGoMod rejects a go.mod that go install would reject, or that ties its module to another operator.
// It returns the version of common that is required.
func CheckGoMod(dir string) (pin string, err error) {
	file := filepath.Join(dir, "go.mod")
	content, err := os.ReadFile(file)
	if err != nil {
		return "", err
	}
	parsed, err := modfile.Parse(file, content, nil)
	if err != nil {
		return "", err
	}
	var errs []error
	if len(parsed.Replace)+len(parsed.Exclude) > 0 {
		errs = append(errs, fmt.Errorf("%s has a replace or an exclude, which go install refuses", file))
	}
	for _, required := range parsed.Require {
		if required.Mod.Path == artifact.Module+"/"+Common {
			pin = required.Mod.Version
		} else if owner := ownerOf(required.Mod.Path); owner != "" && owner != filepath.Base(dir) {
			errs = append(errs, fmt.Errorf("%s requires %s, which is for %s alone", file, required.Mod.Path, owner))
		}
	}
	return pin, errors.Join(errs...)
}

func ownerOf(modulePath string) string {
	if strings.HasPrefix(modulePath, artifact.Module+"/") {
		return path.Base(modulePath)
	}
	for prefix, operator := range cloudSDKs {
		if strings.HasPrefix(modulePath, prefix) {
			return operator
		}
	}
	return ""
}
