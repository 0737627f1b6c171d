# Completion of eddyq for bash. In ~/.bashrc: eval "$(eddyq completion bash)"

_eddyq() {
	local line=${COMP_LINE:0:COMP_POINT} piece kind offered
	local -a words=()
	local -i last=-1

	# Bash cuts words at = and :, so the pieces with no space between them are joined again.
	for piece in "${COMP_WORDS[@]:0:COMP_CWORD+1}"; do
		if ((last < 0)) || [[ $line == [[:space:]]* ]]; then last+=1; fi
		line=${line#"${line%%[![:space:]]*}"}
		words[last]+=${line:0:${#piece}}
		line=${line:${#piece}}
	done

	COMPREPLY=()
	{
		read -r kind
		read -r _
		while IFS=$'\t' read -r offered _; do COMPREPLY+=("$offered"); done
	} < <("${1/#\~/$HOME}" __complete "${words[@]:1:last-1}" ":${words[last]}" 2>/dev/null)

	# Bash 3 has no compopt, and offers files wherever there are no words.
	case $kind in
	words) compopt +o default 2>/dev/null ;;
	folders) compopt +o default -o dirnames 2>/dev/null ;;
	esac
	return 0
}

complete -o default -F _eddyq eddyq
