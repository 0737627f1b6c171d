#compdef eddyq
# Completion of eddyq for zsh. In ~/.zshrc, after compinit: eval "$(eddyq completion zsh)"

_eddyq() {
	local -a answer offered
	answer=("${(@f)$(${(Q)~words[1]} __complete "${(@Q)words[2,CURRENT-1]}" ":${(Q)PREFIX}" 2>/dev/null)}")
	compset -p ${#answer[2]}
	case $answer[1] in
	files) _files ;;
	folders) _files -/ ;;
	words)
		offered=(${${answer[3,-1]}/$'\t'/:})
		_describe eddyq offered
		;;
	esac
}

# As the file _eddyq in $fpath, this script is itself the function that zsh calls.
if [[ $funcstack[1] == _eddyq ]]; then
	_eddyq "$@"
else
	compdef _eddyq eddyq
fi
