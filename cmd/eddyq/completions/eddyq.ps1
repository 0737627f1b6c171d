# Completion of eddyq for PowerShell. In $PROFILE: eddyq completion powershell | Out-String | Invoke-Expression

Register-ArgumentCompleter -Native -CommandName eddyq, eddyq.exe -ScriptBlock {
    param([string]$word, [System.Management.Automation.Language.CommandAst]$command, [int]$cursor)

    [string[]]$before = $command.CommandElements | Select-Object -Skip 1 |
        Where-Object { $_.Extent.EndOffset -lt $cursor } | ForEach-Object { $_.Extent.Text }
    $kind, $kept, $offered = & $command.GetCommandName() __complete @before ":$word" 2>$null
    if ($kind -eq 'words') {
        foreach ($line in $offered) {
            $text, $help = "$line`t$line" -split "`t"
            [System.Management.Automation.CompletionResult]::new("$kept$text", $text, 'ParameterValue', @($help)[0])
        }
        return
    }
    [System.Management.Automation.CompletionCompleters]::CompleteFilename($word.Substring("$kept".Length)) |
        Where-Object { $kind -eq 'files' -or $_.ResultType -eq 'ProviderContainer' } |
        ForEach-Object {
            [System.Management.Automation.CompletionResult]::new("$kept$($_.CompletionText)", $_.ListItemText, $_.ResultType, $_.ToolTip)
        }
}
