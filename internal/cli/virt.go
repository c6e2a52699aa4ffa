package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/rogpeppe/go-internal/diff"
	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/yaml"

	hcov1 "github.com/rackwake/rackwake/api/hco/v1"
	"github.com/rackwake/rackwake/internal/controller/hyperconverged"
	"github.com/rackwake/rackwake/internal/controller/hyperconverged/stack"
	"github.com/rackwake/rackwake/internal/operand"
	"github.com/rackwake/rackwake/internal/version"
)

const virtSettingsHelp = "\n\nIt reads the variables that the hub does, such as KVM_EMULATION, so set them alike."

func virtCommand() *cobra.Command {
	return group("virt", "Preview what a HyperConverged does", virtRenderCommand(), virtDiffCommand())
}

// virtInput holds the flags that name manifests.
type virtInput struct{ file, namespace string }

func (in *virtInput) addFlags(command *cobra.Command, defaultNamespace string) {
	command.Long = command.Short + "." + virtSettingsHelp
	command.Flags().StringVarP(&in.file, "filename", "f", "", "manifest `file`, or - for standard input (required)")
	command.Flags().StringVarP(&in.namespace, "namespace", "n", "", "`namespace` of a manifest that names none (default: "+defaultNamespace+")")
	cobra.CheckErr(command.MarkFlagRequired("filename"))
}

// each calls a function for every HyperConverged in the file.
func (in *virtInput) each(command *cobra.Command, defaultNamespace string, visit func(*operand.Manifest, operand.Settings) error) error {
	settings, err := operand.ReadSettings(version.Version, os.Getenv)
	if err != nil {
		return err
	}
	data, err := readInput(command, in.file, operand.MaxManifestBytes)
	if err != nil {
		return err
	}
	objects, err := operand.ReadManifests(data)
	if err != nil {
		return fmt.Errorf("cannot use %s: %w", in.file, err)
	}
	for _, object := range objects {
		object.Namespace = cmp.Or(object.Namespace, in.namespace, defaultNamespace)
		if err := visit(object, settings); err != nil {
			return fmt.Errorf("HyperConverged %s/%s: %w", object.Namespace, object.Name, err)
		}
	}
	return nil
}

func virtRenderCommand() *cobra.Command {
	const stockNamespace = "kubevirt-hyperconverged"
	var (
		in         virtInput
		assumed    operand.Assumption
		generation string
	)
	command := &cobra.Command{Use: "render -f FILE", Short: "Print the operands of a manifest, without a cluster", Example: "  rackwake virt render -f hco.yaml", Args: cobra.NoArgs}
	in.addFlags(command, stockNamespace)
	command.Flags().StringVar(&generation, "operators", "current", "`generation` of the operators to assume: current or 2019")
	command.Flags().IntVar(&assumed.ControlPlanes, "control-planes", 3, "`number` of control-plane nodes to assume")
	command.Flags().IntVar(&assumed.Workers, "workers", 2, "`number` of workers to assume")
	command.Flags().BoolVar(&assumed.OpenShift, "openshift", false, "assume OpenShift")
	command.RunE = func(command *cobra.Command, _ []string) error {
		if assumed.Old = generation == "2019"; !assumed.Old && generation != "current" {
			return usageError{fmt.Errorf("--operators is %q; use current or 2019", generation)}
		}
		if min(assumed.ControlPlanes, assumed.Workers) < 0 {
			return usageError{errors.New("--control-planes and --workers cannot be negative")}
		}
		return in.each(command, stockNamespace, func(object *operand.Manifest, settings operand.Settings) error {
			model, err := operand.Fold(object.HyperConverged)
			if err != nil {
				return err
			}
			plan, err := operand.Render(model, assumed.Cluster(model), settings)
			if err != nil {
				return err
			}
			for _, wanted := range plan.Operands {
				text, err := operandText(wanted.Kind, wanted.Object)
				if err != nil {
					return err
				}
				if _, err := fmt.Fprintf(command.OutOrStdout(), "---\n%s", text); err != nil {
					return err
				}
			}
			return tellRemarks(command, plan)
		})
	}
	return command
}

func virtDiffCommand() *cobra.Command {
	var (
		in   virtInput
		conn = connection{findsLocal: true}
	)
	command := &cobra.Command{Use: "diff -f FILE", Short: "Show how applying a manifest would change the operands", Example: "  rackwake virt diff -f hco.yaml", Args: cobra.NoArgs}
	in.addFlags(command, "the context's")
	conn.addFlags(command.Flags())
	command.RunE = func(command *cobra.Command, _ []string) error {
		config, err := conn.config()
		if err != nil {
			return err
		}
		config.WarningHandler = rest.NoWarnings{}
		namespace, _, err := conn.loader().Namespace()
		if err != nil {
			return err
		}
		return in.each(command, namespace, func(object *operand.Manifest, settings operand.Settings) error {
			plan, changes, err := hyperconverged.Preview(command.Context(), config, object, settings)
			if err != nil {
				return err
			}
			if err := printChanges(command, changes); err != nil {
				return err
			}
			return tellRemarks(command, plan)
		})
	}
	return command
}

func printChanges(command *cobra.Command, changes []stack.Change) error {
	changed := 0
	for _, change := range changes {
		before, beforeErr := operandText(change.Kind, change.Live)
		after, afterErr := operandText(change.Kind, change.Result)
		lines := diff.Diff("live/"+change.String(), before, "wanted/"+change.String(), after)
		if _, err := command.OutOrStdout().Write(lines); errors.Join(beforeErr, afterErr, err) != nil {
			return errors.Join(beforeErr, afterErr, err)
		}
		if len(lines) > 0 {
			changed++
		}
		for _, path := range stack.Pruned(change.Operand, change.Result) {
			command.PrintErrf("The installed CRD of %s does not have %s.\n", change.Kind.Name, path)
		}
	}
	command.PrintErrf("%d of %d operands would change.\n", changed, len(changes))
	return nil
}

// operandText leaves out the digest, which changes with everything else and tells a reader nothing.
func operandText(kind *operand.Kind, object *unstructured.Unstructured) ([]byte, error) {
	if object == nil {
		return nil, nil
	}
	fields := stack.Managed(kind, object.DeepCopy())
	unstructured.RemoveNestedField(fields, "metadata", "annotations", hcov1.WantedAnnotation)
	return yaml.Marshal(fields)
}

// tellRemarks writes to standard error, so that the output can be piped.
func tellRemarks(command *cobra.Command, plan *operand.Plan) error {
	for _, kind := range plan.Missing {
		command.PrintErrln(operand.NotInstalled(kind).Message + ".")
	}
	for _, remark := range slices.Concat(plan.Skipped, plan.Warnings) {
		command.PrintErrln(remark + ".")
	}
	return errors.Join(plan.Failures...)
}
