package cli

import (
	"slices"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/duration"
	"sigs.k8s.io/controller-runtime/pkg/client"

	ospv1 "github.com/rackwake/rackwake/api/openstack/v1beta1"
)

type versionRow struct {
	Name      string    `json:"name"`
	Generator string    `json:"generator"`
	Created   time.Time `json:"created"`
	// Current means that its generator's last finished run made it, and Deployed that the tag "latest" names it.
	Current  bool `json:"current"`
	Deployed bool `json:"deployed"`
}

func versionsCommand() *cobra.Command {
	var (
		s      scope
		format string
	)
	command := s.command("versions", "List the generated versions, oldest first", "  rackwake openstack versions -n openstack", cobra.NoArgs, func(command *cobra.Command, _ []string) error {
		var versions ospv1.OpenStackConfigVersionList
		var generators ospv1.OpenStackConfigGeneratorList
		if err := checkFormat(format); err != nil {
			return err
		}
		for _, list := range []client.ObjectList{&versions, &generators} {
			if err := s.api.List(command.Context(), list, client.InNamespace(s.namespace)); err != nil {
				return err
			}
		}
		rows := []versionRow{}
		for _, version := range versions.Items {
			commit := version.Annotations[ospv1.CommitAnnotation]
			rows = append(rows, versionRow{
				Name: version.Name, Generator: version.Spec.ConfigGeneratorName, Created: version.CreationTimestamp.UTC(),
				Current:  slices.ContainsFunc(generators.Items, func(g ospv1.OpenStackConfigGenerator) bool { return g.Status.ConfigHash == version.Name }),
				Deployed: commit != "" && commit == version.Annotations[ospv1.DiffBaseAnnotation],
			})
		}
		slices.SortStableFunc(rows, func(a, b versionRow) int { return a.Created.Compare(b.Created) })
		if printed, err := printData(command, format, rows); printed {
			return err
		}
		if len(rows) == 0 {
			say(command, "The namespace %s has no version. \"rackwake why generator/NAME\" says what a generator waits for.", s.namespace)
			return nil
		}
		table, yes := [][]string{{"VERSION", "GENERATOR", "CURRENT", "DEPLOYED", "AGE"}}, map[bool]string{true: "yes"}
		for _, row := range rows {
			table = append(table, []string{row.Name, row.Generator, yes[row.Current], yes[row.Deployed], duration.HumanDuration(time.Since(row.Created))})
		}
		printTable(command.OutOrStdout(), table)
		return nil
	})
	command.Flags().StringVarP(&format, "output", "o", "", "`format`: json or yaml")
	return command
}
