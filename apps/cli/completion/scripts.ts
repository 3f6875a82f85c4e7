/** Each asks the program itself, so that none goes out of date. */
export const SCRIPTS: Record<string, string> = {
  bash: `_vcm() {
  local IFS=$'\\n' word words=()
  # bash makes three words of --flag=value.
  for word in "\${COMP_WORDS[@]:1:COMP_CWORD}"; do [[ $word == = ]] || words+=("$word"); done
  [[ \${COMP_WORDS[COMP_CWORD]} == = ]] && words+=('')
  COMPREPLY=($(vcm __complete -- "\${words[@]}" 2>/dev/null))
}
complete -o default -F _vcm vcm`,

  zsh: `#compdef vcm
_vcm() {
  local -a found
  found=(\${(f)"$(vcm __complete -- "\${(@)words[2,CURRENT]}" 2>/dev/null)"})
  if (( $#found )); then compadd -a found; else _files; fi
}
if [[ $funcstack[1] == _vcm ]]; then _vcm; else compdef _vcm vcm; fi`,

  fish: `function __vcm_complete
  set -l typed (commandline -ct)
  set -l found (vcm __complete -- (commandline -opc)[2..] "$typed" 2>/dev/null)
  if set -q found[1]; printf '%s\\n' $found; else; __fish_complete_path "$typed"; end
end
complete -c vcm -f -a '(__vcm_complete)'`,

  // kubectl completes a plugin's arguments by running kubectl_complete-NAME.
  kubectl: `#!/bin/sh
exec kubectl-vc __complete -- "$@"`,
};
